stoker_library(source batch.cpp look_up.cpp pages.cpp plan.cpp query.cpp selection.cpp source.cpp sql_source.cpp tag_maker.cpp)
target_link_libraries(stoker_source PUBLIC stoker_recipe stoker_sql PRIVATE stoker_render)
