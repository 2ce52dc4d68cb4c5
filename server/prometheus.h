/* This file writes the text of /metrics. */
#ifndef KARST_SERVER_PROMETHEUS_H
#define KARST_SERVER_PROMETHEUS_H

#include "base/buffer.h"
#include "core/karst_core.h"
#include "runtime/env/metrics.h"

/* Appends the runtime's metrics and the process's own, in Prometheus's text format. */
void karstd_metrics_print(const karstd_metrics *metrics, karst_isa isa, karst_buffer *text);

#endif
