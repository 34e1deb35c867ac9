data {
  int K, T;
  vector[T] y;
}
transformed data {
  vector[T - K] present = y[K + 1:T];
  matrix[T - K, K] past;
  for (k in 1:K) {
    past[:, k] = y[K + 1 - k:T - k];
  }
}
parameters {
  real<lower=0> sigma;
  real alpha;
  vector[K] beta;
}
model {
  sigma ~ cauchy(0, 2.5);
  alpha ~ normal(0, 10);
  beta ~ normal(0, 10);
  present ~ normal_id_glm(past, alpha, beta, sigma);
}
