// Lowering in C.

#include "witness/Lower/Lower.h"
#include "Wrap.h"
#include "witness/Support/Status.h"

using namespace witness;
using namespace witness::capi;

void witnessModuleLower(WitnessModule *module, const char *const *roots,
                        size_t numRoots, WitnessWriter writer, void *userData,
                        WitnessStatus *status) {
  if (!mayRun(status, module, writer) ||
      !report(status, module->editor->verify()))
    return;
  ModuleEditor &editor = *module->editor;
  SmallVector<NameId> symbols;
  for (StringRef root : unwrap(roots, numRoots))
    symbols.push_back(editor.context.getName(root));
  Diagnostics diagnostics;
  if (std::optional<std::string> text =
          lowerToLLVM(editor.module, diagnostics,
                      {editor.verifyOptions().imports, symbols}))
    writer(text->data(), text->size(), userData);
  else
    report(status, toStatus(diagnostics.take(), editor.context.sources,
                            absl::StatusCode::kFailedPrecondition));
}
