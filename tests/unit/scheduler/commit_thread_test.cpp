#include "scheduler/commit_thread.hpp"

#include <unistd.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <filesystem>

namespace stoker {

TEST_CASE("a block is saved whole even if the work beside its commit throws") {
  const auto directory = std::filesystem::temp_directory_path() / ("stoker-" + std::to_string(getpid()));
  const std::string original(4 << 20, 'a');
  std::uint64_t appended = 0;
  {
    State state(directory);
    state.read([](const core::Block&) {});
    CommitThread thread(state);
    std::string bytes = original;
    // A commit may end before the other work has begun.
    for (bool thrown = false; !thrown;) {
      try {
        thread.append({++appended, 1, bytes}, []() -> bool { throw std::bad_alloc(); });
      } catch (const std::bad_alloc&) {
        thrown = true;
      }
    }
    std::ranges::fill(bytes, 'b');
  }

  std::uint64_t whole = 0;
  State(directory).read([&](const core::Block& block) { whole += block.bytes == original ? 1 : 0; });
  std::filesystem::remove_all(directory);
  CHECK(whole == appended);
}

}  // namespace stoker
