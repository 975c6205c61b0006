#include "support/error.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace mlbench {

std::string errno_text() { return std::generic_category().message(errno); }

int exit_code_for(const std::exception& error) {
  return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
}

int report_errors(std::string_view program, const std::function<int()>& body) {
  try {
    const int code = body();
    if (std::fflush(stdout) != 0) throw Error("cannot write the output: {}", errno_text());
    return code;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fputs(fmt::format("{}: error: {}\n", program, error.what()).c_str(), stderr);
    return exit_code_for(error);
  }
}

void warn(std::string_view message) {
  std::fputs(fmt::format("warning: {}\n", message).c_str(), stderr);
}

}  // namespace mlbench
