<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-traceaudit-project">
    <comment>TraceAudit project</comment>
    <icon name="traceaudit"/>
    <glob pattern="*.traceaudit"/>
  </mime-type>
  <mime-type type="application/x-xes+xml">
    <comment>XES event log</comment>
    <sub-class-of type="application/xml"/>
    <glob pattern="*.xes"/>
  </mime-type>
  <mime-type type="application/x-xes+gzip">
    <comment>Compressed XES event log</comment>
    <sub-class-of type="application/gzip"/>
    <glob pattern="*.xes.gz"/>
  </mime-type>
  <mime-type type="application/vnd.apache.parquet">
    <comment>Apache Parquet file</comment>
    <glob pattern="*.parquet"/>
  </mime-type>
</mime-info>
