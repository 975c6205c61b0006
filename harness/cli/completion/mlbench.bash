#!/usr/bin/env bash
# Completion for mlbench and find_runtime, which name the candidates themselves.

_mlbench() {
  local line=${COMP_LINE:0:COMP_POINT} words word
  # COMP_WORDS would be split at each '=' too. The mark keeps a last word that is still empty.
  # shellcheck disable=SC2162  # A backslash escapes a space.
  read -a words <<<"$line."
  words[-1]=${words[-1]%.}
  words[0]=${words[0]/#\~/$HOME}
  COMPREPLY=()
  while IFS= read -r word; do
    if [[ $word == *= ]]; then compopt -o nospace 2>/dev/null; fi
    printf -v word %q "$word"
    COMPREPLY+=("$word")
  done < <("${words[@]}" --complete 2>/dev/null)
}

complete -o default -F _mlbench mlbench find_runtime
