// stoker keygen: makes a CURVE key pair.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "cli/commands.hpp"
#include "config/keys.hpp"
#include "protocol/error.hpp"
#include "protocol/text.hpp"
#include "worker/store/descriptor.hpp"

namespace stoker::cli {
namespace {

void save_secret(const std::string& path, const std::string& line) {
  const auto failure = [&] {
    return fmt::format("cannot write {}: {}", quote(path), std::generic_category().message(errno));
  };
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file && errno == EEXIST) {
    throw ConfigError(fmt::format("{} exists, and may be a key in use; name a new file", quote(path)));
  }
  if (!file) throw Error(failure());
  if (::write(file.get(), line.data(), line.size()) == std::ssize(line) && ::fsync(file.get()) == 0) return;
  const std::string message = failure();
  ::unlink(path.c_str());
  throw Error(message);
}

}  // namespace

int keygen(const Arguments& arguments) {
  const Keys keys = make_keys();
  if (arguments.key_file.empty()) {
    fmt::print("public_key = \"{}\"\nsecret_key = \"{}\"\n", keys.public_key, keys.secret_key);
  } else {
    save_secret(arguments.key_file, keys.secret_key + '\n');
    fmt::print("{}\n", keys.public_key);
  }
  return exit_done;
}

}  // namespace stoker::cli
