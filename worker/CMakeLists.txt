add_subdirectory(source)
add_subdirectory(render)
add_subdirectory(store)

stoker_library(worker dealer.cpp entry_jobs.cpp expected.cpp job_runner.cpp pool.cpp recipe_cache.cpp scheduler_link.cpp)
target_link_libraries(stoker_worker PUBLIC stoker_source stoker_store PRIVATE PkgConfig::zmq Threads::Threads)
