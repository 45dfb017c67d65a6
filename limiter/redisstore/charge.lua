-- Writes a member's record to every pool, or to none if one would pass its limit.
-- KEYS: the members, then the pools. ARGV: the member, and the entries of appendEntry.
-- Returns "1" or "0" and the others' count in each pool; "" if the member is unknown.
local me, entries = ARGV[1], ARGV[2]
if redis.call('HEXISTS', KEYS[1], me) == 0 then
  return ''
end

local fits, others, writes = true, '', {}
for i = 2, #KEYS do
  local at = (i - 2) * 32 + 1
  local myOwn, myTop, myExtra, myFlight, version, most, life = struct.unpack('<I4I4I4I4I8i4I4', entries, at)
  local own, top, extra, flight = 0, 0, 0, 0
  writes[i] = life
  local hash = redis.call('HGETALL', KEYS[i])
  for j = 1, #hash, 2 do
    local o, t, x, f, v = struct.unpack('<I4I4I4I4I8', hash[j + 1])
    if hash[j] ~= me then
      own, extra, flight = own + o, extra + x, flight + f
      if t > top then top = t end
    elseif v > version then -- a later record has overtaken this one, and includes its call
      myOwn, myTop, myExtra, myFlight, writes[i] = o, t, x, f, false
    else
      writes[i] = 0
    end
  end
  if math.max(own + myOwn, math.max(top, myTop) + extra + myExtra) + flight + myFlight > most then
    fits = false
  end
  others = others .. struct.pack('<I4I4I4I4', own, top, extra, flight)
end
if not fits then
  return '0' .. others
end

for i = 2, #KEYS do
  if writes[i] then
    redis.call('HSET', KEYS[i], me, string.sub(entries, (i - 2) * 32 + 1, (i - 2) * 32 + 24))
    if writes[i] > 0 then
      redis.call('EXPIRE', KEYS[i], writes[i])
    end
  end
end
return '1' .. others
