// Reads the parts of one input on several threads, into one context.

#ifndef WITNESS_IR_PIPELINE_H
#define WITNESS_IR_PIPELINE_H

#include "witness/IR/Context.h"

namespace witness {

/// Any thread makes a part, and the calling thread takes them in order. Ids
/// then depend on timing, so nothing that is written out may depend on their
/// order.
class Pipeline {
public:
  /// Gives the next part for this thread to make, which also says that it has
  /// made the last.
  using NextPart = function_ref<std::optional<size_t>()>;

  /// `make` runs once on each thread. What it interns with the context that it
  /// is given is in `context` too. If all stop early, `take` also gets parts
  /// that were not made. It returns whether to go on.
  static void run(Context &context, unsigned threads, size_t numParts,
                  function_ref<void(Context &, NextPart)> make,
                  function_ref<bool(size_t part)> take);
};

} // namespace witness

#endif // WITNESS_IR_PIPELINE_H
