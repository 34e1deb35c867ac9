data {
  int I, J;
  array[I, J] int y;
}
transformed data {
  array[I * J] int answers = to_array_1d(y);
}
parameters {
  real<lower=0> sigma_theta, sigma_a, sigma_b;
  real mu_b;
  // A column holds an item's log a, divided by sigma_a, and its b.
  matrix[2, I] items;
  vector[J] theta;
}
model {
  row_vector[I] log_a = sigma_a * items[1], b = items[2];
  row_vector[I] a = exp(log_a);
  sigma_theta ~ cauchy(0, 2);
  sigma_a ~ cauchy(0, 2);
  sigma_b ~ cauchy(0, 2);
  mu_b ~ normal(0, 5);
  theta ~ normal(0, sigma_theta);
  items[1] ~ std_normal();
  b ~ normal(mu_b, sigma_b);
  answers ~ bernoulli_logit(to_vector(theta * a - rep_matrix(a .* b, J)));
}
