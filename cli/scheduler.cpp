// stoker scheduler: the scheduler alone, for workers in other processes.
#include <zmq.hpp>

#include "cli/commands.hpp"
#include "cli/service.hpp"
#include "scheduler/server.hpp"

namespace stoker::cli {

int scheduler(const Arguments& arguments) {
  const int signals = catch_signals();
  const Config config = load_config(arguments.config, Passwords::outbox_only);
  start_log();
  zmq::context_t context;
  Server(context, config, false).run(signals);
  return exit_done;
}

}  // namespace stoker::cli
