// Holds the scheduler to its promises, knowing only the site, the store and the messages.
#pragma once

#include "scheduler/core/core.hpp"
#include "tests/simulator/store.hpp"

namespace stoker::sim {

// Each check throws Violation.
class Checker {
 public:
  struct Edit {
    // Entries, each by the key of its first page.
    std::vector<std::string> changed;  // Those whose own parts it changed.
    std::vector<std::string> touched;  // Those of them that its event is sure to touch.
    std::vector<std::string> reached;  // The includers to which its event is sure to bring all its changes.
    std::uint64_t number = 0;
  };

  Checker(Timeline& time, const Site& site, const Store& store);

  Edit edited(const std::string& tag);
  void recipe_changed(bool same_bodies);
  // The scheduler may not know the tags of what is in the store. Those entries are stale, but an event
  // cannot touch them by their tags, so it need not wait for them.
  void doubt_tags();
  void acknowledged(const Edit& edit);
  // A reply to `wait` means that the edit is in the store.
  void check_stored(const Edit& edit) const;

  // A key has one lease. Deadlines are those that the worker was told, in true time.
  void granted(const Job& job, Instant deadline);
  void renewed(LeaseId lease, Instant deadline);
  void reported(const Report& report);
  void recalled(LeaseId lease);

  // Something has happened that could make a fresh entry wrong, or a wrong one fresh.
  void stir() { stirred_ = true; }
  // What is called fresh holds no older value; and if nothing is stale, no key is left over or forgotten.
  void check_fresh(core::Core& core, core::Now now);
  // A key that should be in the store and is not, other than by the `excused` kind of loss.
  [[nodiscard]] std::optional<std::string> missing_key(Loss excused) const;

 private:
  struct Entry {
    std::vector<std::string> keys;  // Of every page that it could have. None for a fragment.
    Built built;
    std::vector<Value> wanted;       // None if it does not exist.
    std::vector<std::string> parts;  // Its fragment, that one's fragment, and so on.
    bool lazy = false;
    std::uint64_t changed_by = 0;  // The last edit to change its own part.
    int unacknowledged = 0;        // Until its events arrive, the scheduler cannot know of a change.
    bool known = false;            // To the scheduler.
    bool seen_fresh = false;       // Since the last change to any part.
  };
  struct Holder {
    LeaseId lease{};
    Params params;
    Instant deadline;
  };

  std::vector<std::string> read_site();
  Entry& entry_of(const View& view, const Params& params);
  [[nodiscard]] bool awaits_event(const Entry& entry) const;
  void check_waited(const Edit& edit, const std::string& name, bool whole) const;
  void check_entry(const Entry& entry) const;
  [[nodiscard]] std::optional<Value> empty_value(const std::string& key) const;

  Timeline& time_;
  const Site& site_;
  const Store& store_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, Holder> holders_;
  LeaseId last_lease_{};
  std::uint64_t edits_ = 0;
  std::uint64_t doubted_after_ = 0;
  bool stirred_ = false;
};

}  // namespace stoker::sim
