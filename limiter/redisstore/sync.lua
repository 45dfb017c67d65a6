-- Writes a member's sign of life, holds and records, and returns what all members wrote.
-- KEYS: the members, the group's holds, the accounts' holds, the group's spending, then the pools.
-- ARGV: the member, the entries of appendEntry, the holds as JSON, "1" if it is leaving, and its spending.
-- Returns the time in ms, then each key as its length and its fields and values.
local me, entries = ARGV[1], ARGV[2]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local reply = {string.format('%d', now)}

local function give(key, expired)
  local hash, lengthAt = redis.call('HGETALL', key), #reply + 1
  reply[lengthAt] = ''
  for j = 1, #hash, 2 do
    if expired and expired(hash[j], hash[j + 1]) then
      redis.call('HDEL', key, hash[j])
    else
      reply[#reply + 1] = hash[j]
      reply[#reply + 1] = hash[j + 1]
    end
  end
  reply[lengthAt] = tostring(#reply - lengthAt)
end

redis.call('HSET', KEYS[1], me, string.format('%d', ARGV[4] == '1' and -now or now))
redis.call('EXPIRE', KEYS[1], 60)
give(KEYS[1], function(_, beat) return now - math.abs(beat) > 60000 end)

for i, holds in ipairs(cjson.decode(ARGV[3])) do
  local key = KEYS[i + 1]
  for hold, lifted in pairs(holds) do
    redis.call(lifted and 'HSET' or 'HSETNX', key, hold, lifted and 'lifted' or 'held')
    local life = math.max(cjson.decode(hold).ends_ms - now, 0) + 1000
    if redis.call('PTTL', key) < life - 500 then
      redis.call('PEXPIRE', key, string.format('%d', life))
    end
  end
  give(key, function(hold) return cjson.decode(hold).ends_ms <= now end)
end

redis.call('HSET', KEYS[4], me, ARGV[5])
redis.call('EXPIRE', KEYS[4], 60)
give(KEYS[4], function(member) return redis.call('HEXISTS', KEYS[1], member) == 0 end)

for i = 5, #KEYS do
  local at = (i - 5) * 32 + 1
  local own, top, extra, flight, version, _, life = struct.unpack('<I4I4I4I4I8i4I4', entries, at)
  local stored = redis.call('HGET', KEYS[i], me)
  if stored and struct.unpack('<I8', stored, 17) < version or not stored and own + top + extra + flight > 0 then
    redis.call('HSET', KEYS[i], me, string.sub(entries, at, at + 23))
    if not stored then
      redis.call('EXPIRE', KEYS[i], life)
    end
  end
  give(KEYS[i])
end
return reply
