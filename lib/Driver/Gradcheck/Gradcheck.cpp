// `witness-opt gradcheck`.

#include "../Command.h"
#include "JsonReport.h"
#include "Points.h"
#include "Quarantine.h"
#include "Reproducer.h"
#include "witness/Report/Baseline.h"
#include "witness/Report/Formats.h"
#include "witness/Report/Selection.h"
#include "llvm/Support/FileSystem.h"

using namespace witness;
using Status = WitnessCheck::Status;

namespace {
/// An option that names a file or a folder.
struct PathFlag : cl::opt<std::string> {
  PathFlag(Command &command, StringRef name, StringRef summary,
           StringRef kind = "file")
      : opt(name, cl::desc(summary), cl::value_desc(kind),
            cl::sub(command.subcommand), cl::cat(command.category)) {}

  bool isGiven() const { return getNumOccurrences(); }
};

class GradcheckCommand final : public Command {
public:
  explicit GradcheckCommand(cl::OptionCategory &category)
      : Command(category, "gradcheck",
                "Check derivatives against the true slopes") {}

  ExitStatus run() override;
  absl::Status checkUsage() const;

  cl::list<std::string> inputs{cl::Positional, cl::desc("[INPUT...]"),
                               cl::sub(subcommand), cl::cat(category)};
  cl::list<std::string> filters{
      "filter", cl::desc("Check only this function, type or module"),
      cl::value_desc("name"), cl::sub(subcommand), cl::cat(category)};
  PathFlag oldBaseline{*this, "baseline",
                       "Accept the failures and skips that this file lists"};
  PathFlag newBaseline{*this, "write-baseline",
                       "List the failures and skips in this file"};
  PathFlag points{*this, "points", "Also check at the points in this file"};
  PathFlag xunit{*this, "xunit-output", "Write an xUnit report to this file"};
  PathFlag plots{*this, "plot", "Draw each failure as an SVG in this folder",
                 "folder"};
  cl::opt<uint64_t> seed{"seed", cl::desc("Draw other points"),
                         cl::value_desc("number"), cl::sub(subcommand),
                         cl::cat(category)};
  cl::opt<bool> verbose{"verbose", cl::desc("List every witness"),
                        cl::sub(subcommand), cl::cat(category)};
  JsonFlag json{*this};
  InputFlags flags{*this};
};

/// One run of the command, on a program that has been loaded.
class GradcheckJob {
public:
  GradcheckJob(const GradcheckCommand &command, Session &session,
               LoadedProgram &loaded)
      : command(command), session(session), loaded(loaded),
        program(loaded.program()), witnesses(ownWitnesses(loaded.inputs)) {}

  ExitStatus run();

private:
  absl::Status select();
  absl::Status readPoints();
  absl::Status readBaseline();
  void check();
  absl::Status writePlots();
  absl::Status writeFiles();

  const GradcheckCommand &command;
  Session &session;
  LoadedProgram &loaded;
  Quarantine program;
  std::vector<Provided<Witness>> witnesses, selected;
  GivenPoints points;
  std::optional<Baseline> baseline;
  std::vector<Finding> findings;
};

/// A file that diagnostics can point into.
struct TextFile {
  StringRef text;
  Location start;
};
} // namespace

static absl::StatusOr<TextFile> readTextFile(Context &context, StringRef path) {
  absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> buffer = readInput(path);
  if (!buffer.ok())
    return buffer.status();
  TextFile file{(*buffer)->getBuffer()};
  file.start = context.sources.addText(std::move(*buffer));
  if (!file.start)
    return absl::ResourceExhaustedError("'" + path.str() + "' is too large");
  return file;
}

static absl::Status writeReport(StringRef path,
                                function_ref<void(raw_ostream &)> write) {
  return writeOutput(path, [&](raw_ostream &os) {
    write(os);
    return absl::OkStatus();
  });
}

static std::vector<WitnessCheck>
checkWithProgress(Program &program, ArrayRef<const Module *> modules,
                  GradientCheckOptions options) {
  constexpr StringRef clearLine = "\r\x1B[K";
  if (llvm::errs().is_displayed())
    options.progress = [&](const Witness &, size_t done, size_t all) {
      llvm::errs() << clearLine << "checking witness " << done + 1 << " of "
                   << all;
    };
  std::vector<WitnessCheck> checks = checkGradients(program, modules, options);
  if (options.progress)
    llvm::errs() << clearLine;
  return checks;
}

static void diagnoseSkips(Session &session, ArrayRef<Finding> findings) {
  const Finding *first = llvm::find_if(findings, [](const Finding &finding) {
    return finding.check.status == Status::Skipped && !finding.isExpected;
  });
  if (findings.empty())
    session.diagnostics.report(Diag::NothingChecked, {},
                               "the input defines no witness");
  if (first == findings.end())
    return;
  if (session.options.strict)
    session.diagnostics.report(Diag::CannotRun,
                               first->check.location
                                   ? first->check.location
                                   : first->check.witness->location,
                               first->name, first->message);
  else if (countStatus(findings, Status::Skipped) == findings.size())
    session.diagnostics.report(Diag::NothingChecked, {},
                               "every witness was skipped");
}

absl::Status GradcheckCommand::checkUsage() const {
  if (oldBaseline.isGiven() && newBaseline.isGiven())
    return absl::InvalidArgumentError(
        "--baseline and --write-baseline exclude each other");
  // Standard input is for SIL, and standard output for the report.
  for (const PathFlag *flag :
       {&oldBaseline, &newBaseline, &points, &xunit, &plots})
    if (flag->isGiven() && (flag->empty() || flag->getValue() == "-"))
      return absl::InvalidArgumentError(
          ("--" + flag->ArgStr + " needs the name of a " + flag->ValueStr)
              .str());
  return absl::OkStatus();
}

absl::Status GradcheckJob::select() {
  absl::StatusOr<std::vector<Provided<Witness>>> matches =
      filterWitnesses(session.context, witnesses, command.filters);
  if (matches.ok())
    selected = std::move(*matches);
  return matches.status();
}

absl::Status GradcheckJob::readPoints() {
  if (!command.points.isGiven())
    return absl::OkStatus();
  absl::StatusOr<TextFile> file = readTextFile(session.context, command.points);
  if (!file.ok())
    return file.status();
  Interpreter interpreter(program, loaded.host());
  points = parsePoints(file->text, file->start, witnesses, interpreter,
                       session.diagnostics);
  return absl::OkStatus();
}

absl::Status GradcheckJob::readBaseline() {
  bool isWritten = command.newBaseline.isGiven();
  const PathFlag &path = isWritten ? command.newBaseline : command.oldBaseline;
  if (!path.isGiven())
    return absl::OkStatus();
  if (isWritten && !llvm::sys::fs::is_regular_file(path.getValue())) {
    baseline.emplace(loaded.program());
    return absl::OkStatus();
  }
  absl::StatusOr<TextFile> file = readTextFile(session.context, path);
  if (!file.ok())
    return file.status();
  baseline.emplace(loaded.program(), file->text, file->start,
                   session.diagnostics);
  WitnessSet selection(selected);
  for (const Provided<Witness> &witness : witnesses)
    if (!selection.contains(witness))
      baseline->ignore(witness);
  return absl::OkStatus();
}

void GradcheckJob::check() {
  WitnessSet selection(selected);
  std::vector<WitnessCheck> checks =
      checkWithProgress(program, loaded.inputs,
                        {.seed = command.seed,
                         .host = loaded.host(),
                         .threads = session.options.threads,
                         .filter =
                             [&](const Provided<Witness> &witness) {
                               return selection.contains(witness);
                             },
                         .points =
                             [&](const Provided<Witness> &witness) {
                               return points[witness->original.name];
                             },
                         .wantsCurves = command.plots.isGiven()});
  // The bodies of faulty functions still have the names of their parameters.
  findings = describeChecks(loaded.program(), std::move(checks), selected);
  program.explain(findings);
  Reproducers reproducers(session, loaded, !program.empty());
  for (Finding &finding : findings)
    if (finding.check.fault)
      finding.command = reproducers.of(finding);
}

absl::Status GradcheckJob::writePlots() {
  const std::string &folder = command.plots;
  if (std::error_code error = llvm::sys::fs::create_directories(folder))
    return absl::UnavailableError("cannot make the folder '" + folder +
                                  "': " + error.message());
  std::vector<std::string> names = namePlots(findings);
  absl::Status status;
  for (size_t index = 0; index < names.size() && status.ok(); ++index)
    if (!names[index].empty())
      status = writeReport(folder + "/" + names[index], [&](raw_ostream &os) {
        writePlot(findings[index], os);
      });
  return status;
}

absl::Status GradcheckJob::writeFiles() {
  absl::Status status;
  // The wrong input must not empty a baseline.
  if (command.newBaseline.isGiven() && !findings.empty())
    status.Update(writeReport(command.newBaseline,
                              [&](raw_ostream &os) { baseline->print(os); }));
  if (command.xunit.isGiven())
    status.Update(writeReport(
        command.xunit, [&](raw_ostream &os) { writeXUnit(findings, os); }));
  if (command.plots.isGiven())
    status.Update(writePlots());
  return status;
}

ExitStatus GradcheckJob::run() {
  Diagnostics &diagnostics = session.diagnostics;
  bool isStrict = session.options.strict;
  if (diagnostics.hasErrors() && !program.admit(diagnostics))
    return session.finish();
  for (auto step : {&GradcheckJob::select, &GradcheckJob::readPoints,
                    &GradcheckJob::readBaseline})
    if (absl::Status status = (this->*step)(); !status.ok())
      return session.finish(status);
  if (diagnostics.hasErrors())
    return session.finish();

  check();
  if (command.newBaseline.isGiven())
    baseline->update(findings);
  if (baseline)
    baseline->apply(findings, diagnostics,
                    isStrict ? Severity::Error : Severity::Warning);
  diagnoseSkips(session, findings);

  absl::Status status = writeFiles();
  status.Update(writeReport("-", [&](raw_ostream &os) {
    if (command.json)
      writeFindingsAsJson(findings, loaded, command.seed, os);
    else
      printFindings(findings, os, command.verbose);
  }));
  bool isAcceptable =
      llvm::all_of(findings, std::mem_fn(&Finding::isAcceptable)) &&
      (!isStrict || program.empty());
  return std::max(session.finish(status),
                  isAcceptable ? ExitStatus::Success : ExitStatus::Faults);
}

ExitStatus GradcheckCommand::run() {
  if (absl::Status status = checkUsage(); !status.ok())
    return reportFailure(status);
  Session session(flags.get(inputs));
  LoadedProgram loaded(session);
  if (absl::Status status = loaded.load(); !status.ok())
    return session.finish(status);
  return GradcheckJob(*this, session, loaded).run();
}

std::unique_ptr<Command>
witness::makeGradcheckCommand(cl::OptionCategory &category) {
  return std::make_unique<GradcheckCommand>(category);
}
