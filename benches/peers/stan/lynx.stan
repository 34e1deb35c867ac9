data {
  int N;
  vector[N] ts;
  vector[2] y_init;
  array[N] vector[2] y;
}
transformed data {
  real h = 0.1;
  vector[2] log_first = log(y_init);
  vector[N] log_u = log(to_vector(y[:, 1]));
  vector[N] log_v = log(to_vector(y[:, 2]));
  array[N] int steps;
  for (n in 1:N) {
    steps[n] = to_int(round((ts[n] - (n == 1 ? 0 : ts[n - 1])) / h));
  }
}
parameters {
  vector<lower=0>[4] theta;
  vector[2] log_z, log_sigma;
}
model {
  // The same Runge-Kutta steps as ours, on scalars, since Stan allocates every vector.
  real a = theta[1], b = -theta[2], c = -theta[3], d = theta[4];
  real u = exp(log_z[1]), v = exp(log_z[2]);
  vector[2] sigma = exp(log_sigma);
  vector[N] us, vs;
  for (n in 1:N) {
    for (i in 1:steps[n]) {
      real du1 = fma(b, v, a) * u, dv1 = fma(d, u, c) * v;
      real u2 = fma(du1, h / 2, u), v2 = fma(dv1, h / 2, v);
      real du2 = fma(b, v2, a) * u2, dv2 = fma(d, u2, c) * v2;
      real u3 = fma(du2, h / 2, u), v3 = fma(dv2, h / 2, v);
      real du3 = fma(b, v3, a) * u3, dv3 = fma(d, u3, c) * v3;
      real u4 = fma(du3, h, u), v4 = fma(dv3, h, v);
      u = fma(fma(du2 + du3, 2.0, fma(fma(b, v4, a), u4, du1)), h / 6, u);
      v = fma(fma(dv2 + dv3, 2.0, fma(fma(d, u4, c), v4, dv1)), h / 6, v);
    }
    us[n] = u;
    vs[n] = v;
  }
  theta ~ normal([1, 0.05, 1, 0.05], [0.5, 0.05, 0.5, 0.05]);
  log_z ~ normal(log(10), 1);
  log_sigma ~ normal(-1, 1);
  log_first ~ normal(log_z, sigma);
  log_u ~ normal(log(us), sigma[1]);
  log_v ~ normal(log(vs), sigma[2]);
}
