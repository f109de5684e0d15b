#include "worker/render/renderer.hpp"

#include "worker/render/renderers.hpp"

namespace stoker {

std::unique_ptr<Renderer> make_renderer(const View& view, const ViewColumns& columns) {
  render::Catalogue catalogue(view, columns);
  return view.format == Format::mustache ? render::make_template_renderer(view, catalogue)
                                         : render::make_format_renderer(view, std::move(catalogue));
}

}  // namespace stoker
