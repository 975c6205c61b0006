#include "telemetry/sensors.h"

namespace mlbench::telemetry {

Sources make_network_sources(const SourceSettings& settings) {
  std::vector<Sensor> sensors;
  Facts facts;
  for (const Path& link : list_folder(settings.sys / "class/net")) {
    // Bridges, bonds and containers' links have no hardware, and repeat the traffic of what has.
    if (!fs::is_directory(link) || !fs::exists(link / "device")) continue;
    if (read_text(link / "operstate") == "down") continue;
    const std::string name = link.filename();
    const auto count = [&](const char* series, const char* help, const char* file) {
      sensors.push_back({{series, name, help, true}, file_reader(link / "statistics" / file)});
    };
    count("network_received_bytes", "Bytes received, without RDMA", "rx_bytes");
    count("network_sent_bytes", "Bytes sent, without RDMA", "tx_bytes");
    count("network_receive_errors", "Bad packets received", "rx_errors");
    facts["network." + name + ".mtu"] = read_text(link / "mtu");
    const std::string speed = read_text(link / "speed");
    if (number_in(speed) > 0) facts["network." + name + ".speed"] = speed + " Mb/s";
  }
  return {make_source(std::move(sensors), std::move(facts))};
}

}  // namespace mlbench::telemetry
