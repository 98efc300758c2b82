// The witness-opt program.

#include "witness/Driver/Driver.h"

#include <csignal>

int main(int argc, char **argv) {
  // A closed pipe or a file size limit is a failed write, not a signal.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return witness::runTool(argc, argv);
}
