add_executable(mutate-derivatives Main.cpp Mutations.cpp)
witness_configure_target(mutate-derivatives)
target_link_libraries(mutate-derivatives PRIVATE Witness::Eval Witness::Text)
add_test(NAME mutate-derivatives
         COMMAND mutate-derivatives --count=100 Rules.sil ../lit/eval/Inputs/ok-scalar.sil
                 ../lit/eval/Inputs/ok-loop.sil
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
