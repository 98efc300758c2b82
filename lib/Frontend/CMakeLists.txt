witness_add_layer(Frontend USES Transform Text Verify Binary Link SOURCES
  ModuleEditor.cpp
  ModuleSet.cpp
  Output.cpp
  PendingFile.cpp
)
if(WITNESS_INSTALL)
  install(FILES ${PROJECT_SOURCE_DIR}/include/witness/Witness.h
          DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/witness)
endif()
