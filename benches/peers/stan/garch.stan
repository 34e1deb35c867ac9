data {
  int T;
  vector[T] y;
  real sigma1;
}
parameters {
  real mu;
  real<lower=0> alpha0;
  real<lower=0, upper=1> alpha1;
  real<lower=0, upper=1 - alpha1> beta1;
}
model {
  vector[T] variance;
  variance[1] = square(sigma1);
  for (t in 2:T) {
    variance[t] = fma(beta1, variance[t - 1], fma(alpha1, square(y[t - 1] - mu), alpha0));
  }
  y ~ normal(mu, sqrt(variance));
}
