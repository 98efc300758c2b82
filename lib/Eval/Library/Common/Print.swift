@_silgen_name("$ss5print_9separator10terminatoryypd_S2StF")
public func printNothing(_ items: Any..., separator: String, terminator: String) {
  for item in items { discard(item) }
}
