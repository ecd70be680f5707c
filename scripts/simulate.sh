# shellcheck shell=bash
# ./dev simulate.

simulate() {
  local first='' seeds='' compiler=1
  while (($#)); do
    [[ $1 == --seed || $1 == --seeds ]] || misuse "simulate takes --seed and --seeds, not $1"
    [[ ${2:-} =~ ^(0|[1-9][0-9]{0,14})$ ]] || misuse "$1 takes a whole number, not \"${2:-}\""
    if [[ $1 == --seed ]]; then first=$2; else seeds=$2; fi
    shift 2
  done
  if [[ -z $seeds ]]; then seeds=$([[ -n $first ]] && echo 1 || echo 1000); fi
  ((seeds > 0)) || misuse "--seeds takes 1 or more"
  # The optimising compiler takes a minute to pay for itself.
  ((seeds < 1000)) || compiler=4
  exclusively maven --quiet -Dquick --projects e2e/simulation --also-make test \
    -Dtest='SimulationTest#thePromisesHoldUnderFaults' -Dsimulation.compiler=$compiler -DfirstSeed="${first:-0}" -Dseeds="$seeds"
}
