// Stands in for CmdStan's main. Prints the seconds that a gradient takes at FOLDER/points, and
// leaves the values and then the gradients in FOLDER/stan, as src/bin/gradients.rs does.

#include <stan/io/json/json_data.hpp>
#include <stan/model/log_prob_grad.hpp>
#include <stan/model/model_base.hpp>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <vector>

stan::model::model_base& new_model(stan::io::var_context&, unsigned int seed, std::ostream*);

int main(int count, char** arguments) {
  if (count != 4) {
    std::cerr << "usage: MODEL DATA FOLDER PASSES\n";
    return 2;
  }
  std::ifstream json(arguments[1]);
  stan::json::json_data data(json);
  const auto& model = new_model(data, 0, &std::cerr);
  const std::filesystem::path folder = arguments[2];
  const int passes = std::stoi(arguments[3]);

  const auto bytes = model.num_params_r() * sizeof(double);
  std::ifstream input(folder / "points", std::ios::binary);
  std::vector<Eigen::VectorXd> points;
  for (Eigen::VectorXd x(model.num_params_r()); input.read((char*)x.data(), bytes);) {
    points.push_back(x);
  }
  auto gradients = points;
  std::vector<double> values(points.size()), times;

  for (double total = 0; total < 1; total += times.back()) {
    const auto start = std::chrono::steady_clock::now();
    for (int pass = 0; pass < passes; ++pass) {
      for (size_t i = 0; i < points.size(); ++i) {
        values[i] = stan::model::log_prob_grad<true, true>(model, points[i], gradients[i]);
      }
    }
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    times.push_back(elapsed.count());
  }
  std::sort(times.begin(), times.end());
  std::cout << times[(times.size() - 1) / 2] / (passes * points.size()) << '\n';

  std::ofstream output(folder / "stan", std::ios::binary);
  output.write((char*)values.data(), values.size() * sizeof(double));
  for (const auto& gradient : gradients) {
    output.write((char*)gradient.data(), bytes);
  }
}
