data {
  int N;
  vector[N] kid_score, mom_iq;
}
transformed data {
  matrix[N, 1] x = to_matrix(mom_iq);
}
parameters {
  real intercept;
  vector[1] slope;
  real<lower=0> sigma;
}
model {
  sigma ~ cauchy(0, 2.5);
  kid_score ~ normal_id_glm(x, intercept, slope, sigma);
}
