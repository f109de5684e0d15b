#include "cli/service.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/signalfd.h>

#include <csignal>
#include <system_error>

#include "protocol/log.hpp"

namespace stoker::cli {

void start_log() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("stoker"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
  const auto sink = [](log::Level level, std::string_view line) {
    const auto converted =
        static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
    spdlog::default_logger_raw()->log(converted, spdlog::string_view_t(line.data(), line.size()));
  };
  log::set_sink(sink, log::Level::info);
}

int catch_signals() {
  // A write past a file size limit then fails, as on a full disk, instead of ending the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const int descriptor = signalfd(-1, &signals, SFD_CLOEXEC);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot catch signals");
  return descriptor;
}

}  // namespace stoker::cli
