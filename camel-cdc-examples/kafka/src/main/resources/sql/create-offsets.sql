CREATE TABLE kafka_offsets (
    topic   varchar(249) NOT NULL,
    part    int NOT NULL,
    applied bigint NOT NULL, -- the offset of the last record that was applied
    began   bigint NOT NULL, -- the timestamp of record 0, which tells a re-created topic from a repeat
    missed  bigint NOT NULL,
    PRIMARY KEY (topic, part),
    CONSTRAINT no_record_was_missed CHECK (missed <= 0)
);
