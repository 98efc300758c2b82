// Checking gradients in C.

#include "Wrap.h"
#include "witness/Report/Formats.h"
#include "witness/Report/Selection.h"

using namespace witness;
using namespace witness::capi;

struct WitnessGradientReport {
  llvm::IntrusiveRefCntPtr<WitnessModule> owner;
  std::vector<Finding> findings;
};

WitnessGradientReport *
witnessGradientReportCreate(WitnessModule *module,
                            const WitnessGradientCheckSpec *spec,
                            WitnessStatus *status) {
  if (!mayRun(status, module) || !report(status, module->editor->verify()))
    return nullptr;
  ModuleEditor &editor = *module->editor;
  const Module *input = &editor.module;
  WitnessGradientCheckSpec given = spec ? *spec : WitnessGradientCheckSpec{};
  absl::StatusOr<std::vector<const Module *>> modules =
      editor.imports.modules();
  absl::StatusOr<std::vector<Provided<Witness>>> selected = filterWitnesses(
      editor.context, ownWitnesses(input),
      convertAll(given.filters, given.numFilters,
                 [](const char *name) { return unwrap(name).str(); }));
  if (!report(status, modules.status()) || !report(status, selected.status()))
    return nullptr;

  modules->insert(modules->begin(), input);
  ModuleList program(editor.context, *modules);
  WitnessSet selection(*selected);
  std::vector<WitnessCheck> checks = checkGradients(
      program, input,
      {.seed = given.seed, .filter = [&](const Provided<Witness> &witness) {
         return selection.contains(witness);
       }});
  return new WitnessGradientReport{
      module, describeChecks(program, std::move(checks), *selected)};
}

void witnessGradientReportDestroy(WitnessGradientReport *report) {
  delete report;
}

bool witnessGradientReportPassed(const WitnessGradientReport *report,
                                 WitnessStatus *status) {
  return mayRun(status, report) && !report->findings.empty() &&
         llvm::all_of(report->findings, std::mem_fn(&Finding::isAcceptable));
}

size_t witnessGradientReportNumFindings(const WitnessGradientReport *report,
                                        WitnessStatus *status) {
  return mayRun(status, report) ? report->findings.size() : 0;
}

WitnessFinding
witnessGradientReportGetFinding(const WitnessGradientReport *report,
                                size_t index, WitnessStatus *status) {
  if (!mayRun(status, report) ||
      !checkIndex(status, index, report->findings.size()))
    return {};
  const Context &context = report->owner->editor->context;
  const Finding &finding = report->findings[index];
  const WitnessCheck &check = finding.check;
  bool isSkipped = check.status == WitnessCheck::Status::Skipped;
  return {.outcome = check.fault ? WitnessOutcomeFailed
                     : isSkipped ? WitnessOutcomeSkipped
                                 : WitnessOutcomePassed,
          .original = wrap(context, check.witness->original.name),
          .name = wrap(finding.name),
          .configuration = wrap(context, check.witness->configuration),
          .kind = wrap(check.fault ? spell(check.fault->kind)
                       : isSkipped ? spell(check.obstacle)
                                   : ""),
          .message = wrap(finding.message),
          .file = wrap(finding.source.file),
          .line = finding.source.line,
          .column = finding.source.column,
          .hasCause = check.cause.has_value(),
          .cause = check.cause.value_or(0),
          .suspectsCompiler = finding.suspectsCompiler};
}

void witnessGradientReportPrint(const WitnessGradientReport *report,
                                WitnessWriter writer, void *userData,
                                WitnessStatus *status) {
  if (mayRun(status, report, writer))
    writeThrough(writer, userData,
                 [&](raw_ostream &os) { printFindings(report->findings, os); });
}
