// Reads the command line.
#pragma once

#include <variant>

#include "cli/commands.hpp"

namespace stoker::cli {

using Command = int (*)(const Arguments&);

// The command to run, or the exit code once help, the version or a usage error has been printed.
std::variant<Command, int> parse_command_line(int count, char** words, Arguments& arguments);

}  // namespace stoker::cli
