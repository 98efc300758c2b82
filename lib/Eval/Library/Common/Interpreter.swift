// The functions that the interpreter supplies.

/// Ends the run as one that cannot be computed rightly.
@_silgen_name("witness_refuse")
func refuse(_ reason: StaticString) -> Never

/// The interpreter traps on any function that has no body and never returns.
@_silgen_name("witness_trap")
func trap(_ message: StaticString) -> Never

/// Refuses the run if describing the value could run code of the program.
@_silgen_name("witness_discard")
func discard<T>(_ value: T)
