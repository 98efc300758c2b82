// Finds the Swift source of a witness in the debug information of its SIL.

#ifndef WITNESS_LIB_REPORT_SWIFTSOURCES_H
#define WITNESS_LIB_REPORT_SWIFTSOURCES_H

#include "absl/container/node_hash_map.h"
#include "witness/Link/Provider.h"
#include "witness/Report/Finding.h"

namespace witness {

class SwiftSources {
public:
  explicit SwiftSources(Program &program) : program(program) {}

  /// The hand-written derivative, or else the original. Of two derivatives, it
  /// takes the one that failed.
  SourcePlace placeOf(const WitnessCheck &check);

private:
  struct Index {
    explicit Index(const Module &module);

    Provider provider;
    absl::flat_hash_map<NameId, SourcePlace> functions;
  };

  Index &indexOf(const Module *module);
  SourcePlace placeOf(NameId function, const Module *client);

  Program &program;
  absl::node_hash_map<const Module *, Index> indices;
};

} // namespace witness

#endif // WITNESS_LIB_REPORT_SWIFTSOURCES_H
