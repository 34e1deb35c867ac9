data {
  int N, K;
  vector[N] Y;
  matrix[N, K] X;
}
transformed data {
  matrix[N, K - 1] centred = X[:, 2:];
  for (k in 1:K - 1) {
    centred[:, k] -= mean(centred[:, k]);
  }
}
parameters {
  real<lower=0> sigma;
  real intercept;
  vector[K - 1] b;
}
model {
  sigma ~ student_t(3, 0, 10);
  intercept ~ student_t(3, 8, 10);
  b ~ std_normal();
  Y ~ normal_id_glm(centred, intercept, b, sigma);
}
