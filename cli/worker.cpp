// stoker worker: worker threads for a scheduler in another process.
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <zmq.hpp>

#include "cli/commands.hpp"
#include "cli/service.hpp"
#include "config/config.hpp"
#include "protocol/log.hpp"
#include "worker/pool.hpp"

namespace stoker::cli {
namespace {

void wait_for_stop(int signals) {
  signalfd_siginfo signal{};
  while (read(signals, &signal, sizeof signal) != sizeof signal || signal.ssi_signo == SIGHUP) {
  }
}

}  // namespace

int worker(const Arguments& arguments) {
  const int signals = catch_signals();
  const SchedulerConfig config = load_scheduler_config(arguments.config);
  const Secrets secrets = load_secrets(arguments.config);
  start_log();
  zmq::context_t context;
  const WorkerPool pool(context, {config.workers, arguments.workers, secrets, config.keys});
  log::info("{} workers are taking jobs from {}", arguments.workers, config.workers);
  wait_for_stop(signals);
  log::info("stopping once the running leases have finished");
  return exit_done;
}

}  // namespace stoker::cli
