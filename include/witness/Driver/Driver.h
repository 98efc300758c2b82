// The witness-opt command line.

#ifndef WITNESS_DRIVER_DRIVER_H
#define WITNESS_DRIVER_DRIVER_H

namespace witness {

/// Runs the tool and returns its exit status. LLVM's option parser is global,
/// so a process calls this once.
int runTool(int argc, const char *const *argv);

} // namespace witness

#endif // WITNESS_DRIVER_DRIVER_H
