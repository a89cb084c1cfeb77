// Replacements for fields of std. Each one must:
// - keep the original's parameter names, and not shadow them;
// - force the same values in the same order, from a stack that is no deeper.
//   A call, an argument, a local, an element and a field each take one frame
//   while they are evaluated; a builtin or a native function takes none.
// `else original` is replaced by the body of the original function.
local original = null;

{
  format::
    local plan = std.native('slipway.planFormat'), convert = std.native('slipway.convert');
    function(str, vals)
      local kind = std.type(vals);
      local steps =
        if std.type(str) != 'string' then null
        else plan(str, if kind == 'object' then null else if kind == 'array' then std.length(vals) else 1);
      // Testing kind first forces vals before str.
      if kind != 'function' && steps != null then
        std.join('', [
          // A step is [text, key, code, isString, check]; see planFormat.
          // Inside this loop the original is only reached when it is sure to fail.
          if step[1] == null then
            step[0]
          else if !step[4] || std.objectHasEx(vals, step[1], true) then
            if step[2] == null then
              step[0] + (if kind == 'object' || kind == 'array' then vals[step[1]] else vals)
            else
              local value = if kind == 'object' || kind == 'array' then vals[step[1]] else vals;
              local text =
                if step[3] then convert(step[2], '' + value)
                else if std.type(value) == 'number' then convert(step[2], value)
                else null;
              if text != null then step[0] + text else original
          else original
          for step in steps
        ])
      else original,

  mod(a, b)::
    if std.type(a) == 'string' then self.format(a, b)
    else if std.type(a) == 'number' && std.type(b) == 'number' then std.modulo(a, b)
    else original,

  slice::
    local measure = std.native('slipway.measureSlice');
    function(indexable, index, end, step)
      local span =
        if (step == null || std.type(step) == 'number' && step > 0)
           && (std.type(indexable) == 'string' || std.type(indexable) == 'array')
           && (index == null || std.type(index) == 'number')
           && (end == null || std.type(end) == 'number')
        then measure(std.length(indexable), index, end, step)
        else null;
      if span != null then
        // Not makeArray: its elements take two frames each, and slices of slices add up.
        if std.type(indexable) == 'array' then
          [indexable[span[0] + n * span[2]] for n in std.range(0, span[1] - 1)]
        else if span[2] == 1 then
          std.substr(indexable, span[0], span[1])
        else
          std.join('', [indexable[span[0] + n * span[2]] for n in std.range(0, span[1] - 1)])
      else original,

  findSubstr::
    local find = std.native('slipway.findSubstr');
    function(pat, str) if std.type(pat) == 'string' && std.type(str) == 'string' then find(pat, str) else original,

  asciiLower::
    local lower = std.native('slipway.asciiLower');
    function(str) if std.type(str) == 'string' then lower(str) else original,

  asciiUpper::
    local upper = std.native('slipway.asciiUpper');
    function(str) if std.type(str) == 'string' then upper(str) else original,

  // Checking the elements costs more than copying a short array. `!= null`
  // forces each of them one frame higher than std.type would.
  flattenArrays(arrs)::
    if std.type(arrs) == 'array' && std.length(arrs) > 64
       && std.foldl(function(ok, part) ok && part != null && std.type(part) == 'array', arrs, true)
    then std.join([], arrs)
    else original,

  uniq(arr, keyF=function(x) x)::
    if std.type(arr) == 'array' && std.length(arr) > 1 then
      [arr[n] for n in std.range(0, std.length(arr) - 1) if n == 0 || keyF(arr[n - 1]) != keyF(arr[n])]
    else original,

  // The set operations log each comparison as a digit (1 less, 2 greater,
  // 3 equal), since appending a number to a string is the one append that
  // copies nothing. A native function then turns the log into positions.
  // Short sets are left to the originals, which copy little.
  setUnion::
    local positions = std.native('slipway.unionPositions');
    function(a, b, keyF=function(x) x)
      if std.type(a) == 'array' && std.type(b) == 'array' && std.length(a) + std.length(b) > 64 then
        local sizeA = std.length(a), sizeB = std.length(b);
        local pick(found) = [if n < sizeA then a[n] else b[n - sizeA] for n in found];
        local walk(m, n, log) =
          if m == sizeA || n == sizeB then pick(positions(log, sizeA, sizeB)) tailstrict
          else
            local left = keyF(a[m]), right = keyF(b[n]);
            if left == right then walk(m + 1, n + 1, log + 3) tailstrict
            else if left < right then walk(m + 1, n, log + 1) tailstrict
            else walk(m, n + 1, log + 2) tailstrict;
        walk(0, 0, '') tailstrict
      else original,

  setInter::
    local positions = std.native('slipway.interPositions');
    function(a, b, keyF=function(x) x)
      if std.type(a) == 'array' && std.length(a) > 64 && std.type(b) == 'array' && std.length(b) > 64 then
        local sizeA = std.length(a), sizeB = std.length(b);
        local pick(found) = [a[n] for n in found];
        local walk(m, n, log) =
          if m == sizeA || n == sizeB then pick(positions(log, sizeA, sizeB)) tailstrict
          else if keyF(a[m]) == keyF(b[n]) then walk(m + 1, n + 1, log + 3) tailstrict
          else if keyF(a[m]) < keyF(b[n]) then walk(m + 1, n, log + 1) tailstrict
          else walk(m, n + 1, log + 2) tailstrict;
        walk(0, 0, '') tailstrict
      else original,

  setDiff::
    local positions = std.native('slipway.diffPositions');
    function(a, b, keyF=function(x) x)
      if std.type(a) == 'array' && std.length(a) > 64 && std.type(b) == 'array' && b != [] then
        local sizeA = std.length(a), sizeB = std.length(b);
        local pick(found) = [a[n] for n in found];
        local walk(m, n, log) =
          if m == sizeA || n == sizeB then pick(positions(log, sizeA, sizeB)) tailstrict
          else if keyF(a[m]) == keyF(b[n]) then walk(m + 1, n + 1, log + 3) tailstrict
          else if keyF(a[m]) < keyF(b[n]) then walk(m + 1, n, log + 1) tailstrict
          else walk(m, n + 1, log + 2) tailstrict;
        walk(0, 0, '') tailstrict
      else original,

  // The original calls objectHas for each field, and objectHas lists them all.
  mergePatch::
    local library = self, merge = std.native('slipway.mergeFields');
    function(target, patch)
      if std.type(patch) == 'object' then {
        [field[0]]:
          if field[2] then library.mergePatch(if field[1] then target[field[0]] else null, patch[field[0]]) tailstrict
          else target[field[0]]
        for field in merge(
          if std.type(target) == 'object' then std.objectFieldsEx(target, false) else [],
          std.objectFieldsEx(patch, false),
          std.filter(function(key) patch[key] == null, std.objectFieldsEx(patch, false)),
        )
      } else patch,

  // The original prunes each value once to test it and again to keep it.
  prune(a)::
    if std.type(a) == 'array' then
      [kept for item in a for kept in [self.prune(item)] if kept != null && kept != [] && kept != {}]
    else if std.type(a) == 'object' then
      local library = self;
      {
        [key]: kept
        for key in std.objectFieldsEx(a, false)
        for kept in [library.prune(a[key])]
        if kept != null && kept != [] && kept != {}
      }
    else a,
}
