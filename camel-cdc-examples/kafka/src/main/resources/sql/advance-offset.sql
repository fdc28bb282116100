MERGE INTO kafka_offsets AS t
USING (VALUES (CAST(:#${headerAs(kafka.TOPIC,String)} AS varchar(249)),
               CAST(:#${headerAs(kafka.PARTITION,Long)} AS int),
               CAST(:#${headerAs(kafka.OFFSET,Long)} AS bigint),
               CAST(:#${headerAs(kafka.TIMESTAMP,Long)} AS bigint)))
    AS s (topic, part, num, sent)
ON t.topic = s.topic AND t.part = s.part
WHEN MATCHED AND (s.num > t.applied OR (s.num = 0 AND s.sent <> t.began)) THEN
    UPDATE SET applied = s.num, missed = s.num - t.applied - 1, began = CASE WHEN s.num = 0 THEN s.sent ELSE t.began END
WHEN NOT MATCHED THEN
    INSERT (topic, part, applied, began, missed) VALUES (s.topic, s.part, s.num, s.sent, s.num);
