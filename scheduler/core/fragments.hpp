// Keeps the fragments' bytes, hands them to their includers, and rebuilds those when the bytes change.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

// An includer has a tag for each of its fragments, which no event can spell.
std::vector<std::string> fragment_tags(const View& view, std::string_view params);
bool is_fragment_tag(std::string_view tag);

// Until the fragments have been listed, nobody knows which of them do not exist.
bool waits_for_fragment_list(const Model& model, const ViewState& view);
// Whether a stale fragment could still touch the view's entries.
bool has_stale_fragments(const Model& model, const ViewState& view);

// Puts the fragments of one job's items into it, each once.
class FragmentPack {
 public:
  FragmentPack(Model& model, Job& job) : model_(model), job_(job) {}

  // For an entry just taken from its queue. If its fragments are not fit to be sent, it returns false, and
  // has blocked or delayed the entry.
  bool ready(EntryId id);
  void add_includes(EntryId id, Item& item);
  // None stands for a fragment that does not exist.
  void add(std::optional<EntryId> fragment, Item& item);
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  Model& model_;
  Job& job_;
  std::map<std::optional<EntryId>, std::uint32_t> positions_;
  std::size_t bytes_ = 0;
};

// `waiters` go on to wait for the includers that do not show these bytes yet.
void set_fragment(Model& model, EntryId id, std::string bytes, const WaiterList& waiters);

}  // namespace stoker::core
