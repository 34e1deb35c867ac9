data {
  int N;
  vector[N] y;
}
parameters {
  ordered[2] mu;
  real<lower=0> sigma1, sigma2;
  real<lower=0, upper=1> theta;
}
model {
  // A vectorised normal_lpdf would sum over the rows, so the components are written out.
  // With rep_vector, --O1 stores them as whole vectors rather than a node for each row.
  vector[N] first =
    log(theta / sigma1) - 0.5 / square(sigma1) * square(y - rep_vector(mu[1], N));
  vector[N] second =
    log((1 - theta) / sigma2) - 0.5 / square(sigma2) * square(y - rep_vector(mu[2], N));
  target += sum(first) + sum(log1p_exp(second - first));
  mu ~ normal(0, 2);
  sigma1 ~ normal(0, 2);
  sigma2 ~ normal(0, 2);
  theta ~ beta(5, 5);
}
