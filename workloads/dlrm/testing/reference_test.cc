#include "workloads/dlrm/testing/reference.h"

#include <gtest/gtest.h>

#include <random>

#include "workloads/dlrm/data/synthetic.h"
#include "workloads/dlrm/data/testing.h"

namespace mlbench::dlrm::reference {
namespace {

void expect_gradients_to_be_slopes(const ModelSpec& spec, std::map<std::string, int> sizes) {
  sizes.insert({{"table.0", 4},
                {"table.1", 6},
                {"bottom.0.weight", 52},
                {"bottom.0.bias", 4},
                {"bottom.1.weight", 8},
                {"bottom.1.bias", 2},
                {"top.0.bias", 5},
                {"head.weight", 5},
                {"head.bias", 1}});
  std::mt19937 generator(1);
  Tensors parameters;
  for (const auto& [name, size] : sizes) {
    for (int i = 0; i < size; ++i) parameters[name].push_back(generator() / 6e9 - 0.25);
  }
  const std::vector<int32_t> record = words_of(*make_synthetic(spec.tables, {}, 0, 1), 0, 1);

  Tensors gradients = zeros_like(parameters);
  evaluate(spec, parameters, record.data(), &gradients);
  for (auto& [name, values] : parameters) {
    EXPECT_NE(gradients[name], std::vector<double>(values.size())) << name;
    for (size_t i = 0; i < values.size(); ++i) {
      const auto loss_moved_by = [&, &value = values[i]](double change) {
        const double original = std::exchange(value, value + change);
        const double loss = evaluate(spec, parameters, record.data()).loss;
        value = original;
        return loss;
      };
      EXPECT_NEAR(gradients[name][i], (loss_moved_by(1e-6) - loss_moved_by(-1e-6)) / 2e-6, 1e-8)
          << name;
    }
  }
}

TEST(Reference, ItsGradientsAreTheSlopesOfItsLoss) {
  ModelSpec spec{.tables = {{2, 5}, {3, 1}},
                 .dim = 2,
                 .bottom = {4},
                 .top = {5},
                 .interaction = Interaction::kDot};
  expect_gradients_to_be_slopes(spec, {{"top.0.weight", 25}});

  spec.interaction = Interaction::kCross;
  spec.cross_layers = 2;
  spec.cross_rank = 3;
  expect_gradients_to_be_slopes(spec, {{"cross.0.down.weight", 18},
                                       {"cross.0.up.weight", 18},
                                       {"cross.0.up.bias", 6},
                                       {"cross.1.down.weight", 18},
                                       {"cross.1.up.weight", 18},
                                       {"cross.1.up.bias", 6},
                                       {"top.0.weight", 30}});
}

}  // namespace
}  // namespace mlbench::dlrm::reference
