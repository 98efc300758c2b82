witness_add_layer(Frontend USES Transform Text Verify Binary Link Differentiate SOURCES
  Drafts/BodyDraft.cpp
  Drafts/ModuleDraft.cpp
  Minimize/BodyEdit.cpp
  Minimize/BodySteps.cpp
  Minimize/ItemSteps.cpp
  Minimize/Minimize.cpp
  ModuleEditor.cpp
  ModuleSet.cpp
  Output.cpp
  PendingFile.cpp
  Swiftc/AccessLevels.cpp
  Swiftc/Classes.cpp
  Swiftc/Declarations.cpp
  Swiftc/DerivativeTypes.cpp
  Swiftc/DifferentiableAccessors.cpp
  Swiftc/Exports.cpp
  Swiftc/ForSwiftc.cpp
  Swiftc/Gaps.cpp
  Swiftc/GenericParameters.cpp
  Swiftc/Imports.cpp
  Swiftc/OpaqueResults.cpp
  Swiftc/Phrases.cpp
  Swiftc/Rewrites.cpp
  Swiftc/Tuples.cpp
  Swiftc/Types.cpp
  Swiftc/Variadics.cpp
)
if(WITNESS_INSTALL)
  install(FILES ${PROJECT_SOURCE_DIR}/include/witness/Witness.h
          DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/witness)
endif()
