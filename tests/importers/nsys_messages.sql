-- The MPI and NCCL tables of an Nsight Systems export, for ranks 0 and 2 of four. The events are
-- made up, in the forms that 2026.1 writes. Tests add calls through the views, by name and rank.
CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value TEXT UNIQUE);
CREATE TABLE ANALYSIS_DETAILS(duration);
INSERT INTO ANALYSIS_DETAILS VALUES (1000);
CREATE TABLE MPI_RANKS(globalTid, rank);
INSERT INTO MPI_RANKS VALUES (100 << 24 | 100, 0), (200 << 24 | 200, 2);

-- The world; a split; two duplicates of the world with one handle and uid; a duplicate of the split.
CREATE TABLE MPI_COMMUNICATORS(rank, timestamp, commHandle, parentHandle, localRank, size,
  groupRoot, groupRootUid, members, commUid);
INSERT INTO MPI_COMMUNICATORS VALUES
  (0, 1, 10, 0, 0, 4, NULL, NULL, NULL, 1), (2, 1, 20, 0, 2, 4, NULL, NULL, NULL, 1),
  (0, 2, 11, 10, 1, 2, 2, 0, NULL, 6), (2, 2, 21, 20, 0, 2, 2, 0, NULL, 6),
  (0, 500, 12, 10, NULL, NULL, NULL, NULL, NULL, 7), (2, 500, 22, 20, NULL, NULL, NULL, NULL, NULL, 7),
  (0, 3, 12, 10, NULL, NULL, NULL, NULL, NULL, 7), (2, 3, 22, 20, NULL, NULL, NULL, NULL, NULL, 7),
  (0, 4, 13, 11, NULL, NULL, NULL, NULL, NULL, 8), (2, 4, 23, 21, NULL, NULL, NULL, NULL, NULL, 8);

CREATE TABLE MPI_P2P_EVENTS(start, end, globalTid, textId, commHandle, commUid, tag, remoteRank,
  size, requestHandle);
CREATE TABLE MPI_COLLECTIVES_EVENTS(start, end, globalTid, textId, commHandle, commUid, rootRank,
  size, recvSize, requestHandle);
CREATE TABLE MPI_START_WAIT_EVENTS(start, end, globalTid, textId, requestHandle);
CREATE TABLE NVTX_EVENTS(start, end, eventType, text, globalTid, domainId, binaryData);

CREATE TEMP VIEW p2p(rank, start, end, name, handle, tag, peer, size, request) AS
  SELECT 0, 0, 0, 0, 0, 0, 0, 0, 0;
CREATE TEMP TRIGGER add_p2p INSTEAD OF INSERT ON p2p BEGIN
  INSERT OR IGNORE INTO StringIds(value) VALUES (new.name);
  INSERT INTO MPI_P2P_EVENTS SELECT new.start, new.end, globalTid, id, new.handle,
    (SELECT commUid FROM MPI_COMMUNICATORS WHERE commHandle = new.handle), new.tag, new.peer,
    new.size, new.request FROM MPI_RANKS, StringIds WHERE rank = new.rank AND value = new.name;
END;

CREATE TEMP VIEW collective(rank, start, name, handle, root, sent, received, request) AS
  SELECT 0, 0, 0, 0, 0, 0, 0, 0;
CREATE TEMP TRIGGER add_collective INSTEAD OF INSERT ON collective BEGIN
  INSERT OR IGNORE INTO StringIds(value) VALUES (new.name);
  INSERT INTO MPI_COLLECTIVES_EVENTS SELECT new.start, new.start + 1, globalTid, id, new.handle,
    (SELECT commUid FROM MPI_COMMUNICATORS WHERE commHandle = new.handle), new.root, new.sent,
    new.received, new.request FROM MPI_RANKS, StringIds WHERE rank = new.rank AND value = new.name;
END;

CREATE TEMP VIEW wait(rank, start, name, request) AS SELECT 0, 0, 0, 0;
CREATE TEMP TRIGGER add_wait INSTEAD OF INSERT ON wait BEGIN
  INSERT OR IGNORE INTO StringIds(value) VALUES (new.name);
  INSERT INTO MPI_START_WAIT_EVENTS SELECT new.start, new.start + 1, globalTid, id, new.request
    FROM MPI_RANKS, StringIds WHERE rank = new.rank AND value = new.name;
END;
