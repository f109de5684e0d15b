// stoker run: the scheduler and its workers in one process.
#include <zmq.hpp>

#include "cli/commands.hpp"
#include "cli/service.hpp"
#include "scheduler/server.hpp"
#include "worker/pool.hpp"

namespace stoker::cli {

int run(const Arguments& arguments) {
  const int signals = catch_signals();
  const Config config = load_config(arguments.config);
  start_log();
  zmq::context_t context;
  Server server(context, config, arguments.once);
  const WorkerPool pool(context, {inproc_workers, arguments.workers, config.secrets});
  const bool fresh = server.run(signals);
  return fresh || !arguments.once ? exit_done : exit_failed;
}

}  // namespace stoker::cli
