data {
  int N;
  array[N] real x;
  array[N] int k;
}
parameters {
  real<lower=0> rho, alpha;
  vector[N] eta;
}
model {
  rho ~ gamma(25, 4);
  alpha ~ normal(0, 2);
  eta ~ std_normal();
  k ~ poisson_log(cholesky_decompose(add_diag(gp_exp_quad_cov(x, alpha, rho), 1e-10)) * eta);
}
