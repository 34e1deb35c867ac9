// Stands in for CmdStan's main, so that no time goes to writing draws. Each command reads its
// points from FOLDER/points, prints CPU seconds, and leaves its answer in FOLDER/stan.

#include <stan/callbacks/logger.hpp>
#include <stan/io/json/json_data.hpp>
#include <stan/mcmc/hmc/nuts/adapt_dense_e_nuts.hpp>
#include <stan/mcmc/hmc/nuts/adapt_diag_e_nuts.hpp>
#include <stan/model/log_prob_grad.hpp>
#include <stan/model/model_base.hpp>
#include <stan/services/util/create_rng.hpp>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <vector>

using Model = stan::model::model_base;
using Vectors = std::vector<Eigen::VectorXd>;

Model& new_model(stan::io::var_context&, unsigned int seed, std::ostream*);

double now() { return double(std::clock()) / CLOCKS_PER_SEC; }

// Prints the seconds of one gradient. The answer is the values, and then the gradients.
Vectors gradients(const Model& model, Vectors& points) {
  const int passes = 64;
  Vectors answer(1 + points.size(), Eigen::VectorXd(points.size()));
  std::vector<double> times;
  for (double total = 0; total < 1; total += times.back()) {
    const double start = now();
    for (int pass = 0; pass < passes; ++pass) {
      for (size_t i = 0; i < points.size(); ++i) {
        answer[0][i] = stan::model::log_prob_grad<true, true>(model, points[i], answer[1 + i]);
      }
    }
    times.push_back(now() - start);
  }
  std::sort(times.begin(), times.end());
  std::cout << times[(times.size() - 1) / 2] / (passes * points.size()) << '\n';
  return answer;
}

// One chain with CmdStan's default settings. Prints the seconds of the warm-up and of the draws.
template <template <class, class> class Nuts>
Vectors sample(const Model& model, const Eigen::VectorXd& point, int seed, int count) {
  const int warm_up = 1000;
  stan::callbacks::logger silent;
  auto rng = stan::services::util::create_rng(seed, 1);
  Vectors draws(count, point);

  const double start = now();
  Nuts<Model, decltype(rng)> nuts(model, rng);
  nuts.set_nominal_stepsize(1);
  nuts.set_max_depth(10);
  auto& adaptation = nuts.get_stepsize_adaptation();
  adaptation.set_mu(std::log(10));
  adaptation.set_delta(0.8);
  adaptation.set_gamma(0.05);
  adaptation.set_kappa(0.75);
  adaptation.set_t0(10);
  nuts.set_window_params(warm_up, 75, 50, 25, silent);
  nuts.engage_adaptation();
  nuts.z().q = point;
  nuts.init_stepsize(silent);
  stan::mcmc::sample state(point, 0, 0);
  for (int i = 0; i < warm_up; ++i) {
    state = nuts.transition(state, silent);
  }
  nuts.disengage_adaptation();

  const double warm = now();
  for (auto& draw : draws) {
    state = nuts.transition(state, silent);
    draw = state.cont_params();
  }
  std::cout << warm - start << ' ' << now() - warm << '\n';
  return draws;
}

int main(int count, char** arguments) {
  const std::string command = count > 3 ? arguments[3] : "";
  const bool samples = command == "diagonal" || command == "dense";
  if (!(samples && count == 6) && !(command == "gradients" && count == 4)) {
    std::cerr << "usage: MODEL DATA FOLDER (gradients | (diagonal | dense) SEED DRAWS)\n";
    return 2;
  }
  std::ifstream json(arguments[1]);
  stan::json::json_data data(json);
  const auto& model = new_model(data, 0, &std::cerr);
  const std::filesystem::path folder = arguments[2];

  std::ifstream input(folder / "points", std::ios::binary);
  Vectors points;
  for (Eigen::VectorXd x(model.num_params_r());
       input.read((char*)x.data(), x.size() * sizeof(double));) {
    points.push_back(x);
  }
  const auto chain = command == "dense" ? sample<stan::mcmc::adapt_dense_e_nuts>
                                        : sample<stan::mcmc::adapt_diag_e_nuts>;
  const auto answer =
      samples ? chain(model, points.at(0), std::stoi(arguments[4]), std::stoi(arguments[5]))
              : gradients(model, points);

  std::ofstream output(folder / "stan", std::ios::binary);
  for (const auto& x : answer) {
    output.write((char*)x.data(), x.size() * sizeof(double));
  }
}
