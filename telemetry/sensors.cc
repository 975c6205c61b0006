#include "telemetry/sensors.h"

#include "support/process.h"

namespace mlbench::telemetry {
namespace {

class SensorList : public Source {
 public:
  SensorList(std::vector<Sensor> sensors, Facts facts)
      : sensors_(std::move(sensors)), facts_(std::move(facts)) {
    std::erase_if(facts_, [](const auto& fact) { return fact.second.empty(); });
  }

  std::vector<Series> series() const override {
    std::vector<Series> all;
    all.reserve(sensors_.size());
    for (const Sensor& sensor : sensors_) all.push_back(sensor.series);
    return all;
  }

  Facts facts() const override { return facts_; }

  std::vector<Reading> sample() override {
    std::vector<Reading> readings;
    readings.reserve(sensors_.size());
    for (const Sensor& sensor : sensors_) readings.push_back(sensor.read());
    return readings;
  }

 private:
  std::vector<Sensor> sensors_;
  Facts facts_;
};

}  // namespace

Path SourceSettings::sys_folder() {
  return environment_variable("MLBENCH_SYS_FOLDER").value_or("/sys");
}

std::shared_ptr<Source> make_source(std::vector<Sensor> sensors, Facts facts) {
  return std::make_shared<SensorList>(std::move(sensors), std::move(facts));
}

Reading number_in(std::string_view text, size_t position) {
  std::string_view word;
  for (size_t i = 0; i <= position; ++i) {
    text = trim(text.substr(word.size()));
    word = text.substr(0, text.find_first_of(" \t\r\n"));
  }
  return parse_number(word);
}

std::function<Reading()> file_reader(Path file, double factor, size_t position) {
  return [file = std::move(file), factor, position] {
    return scaled(number_in(read_text(file), position), factor);
  };
}

}  // namespace mlbench::telemetry
