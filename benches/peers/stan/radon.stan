data {
  int N, J;
  array[N] int county_idx;
  vector[N] log_uppm, floor_measure, log_radon;
}
transformed data {
  matrix[N, 2] x = append_col(log_uppm, floor_measure);
}
parameters {
  real mu;
  vector[2] b;
  real<lower=0> sigma_a, sigma_y;
  vector[J] eta;
}
model {
  vector[J] a = mu + sigma_a * eta;
  mu ~ normal(0, 10);
  b ~ normal(0, 10);
  sigma_a ~ std_normal();
  sigma_y ~ std_normal();
  eta ~ std_normal();
  log_radon ~ normal_id_glm(x, a[county_idx], b, sigma_y);
}
