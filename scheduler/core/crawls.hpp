// Grows a crawled view from its start pages, by the links that builds report.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

// Adds those that the view lacks.
void add_start_pages(Model& model, ViewState& view, const Touch& touch);
void follow_links(Model& model, const Lease& lease, const Report& report, const Touch& touch);

// Two spellings of a URI may make one key. This gives the one that the view has, if any.
Params known_spelling(const Model& model, const ViewState& view, Params page);
bool crawl_has_room(const ViewState& view);
std::string crawl_limit_warning(const ViewState& view);

}  // namespace stoker::core
