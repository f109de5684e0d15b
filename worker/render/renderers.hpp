// The two kinds of renderer. Both throw ConfigError for a name that nothing provides.
#pragma once

#include "worker/render/columns.hpp"

namespace stoker::render {

std::unique_ptr<Renderer> make_template_renderer(const View& view, const Catalogue& catalogue);
std::unique_ptr<Renderer> make_format_renderer(const View& view, Catalogue catalogue);

}  // namespace stoker::render
