add_subdirectory(source)
add_subdirectory(render)
add_subdirectory(store)
