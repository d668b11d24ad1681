#SPDX - License - Identifier : BSD - 3 - Clause

softhca_sources = files(
	'adapter.c', 'atomic.c', 'bsf.c', 'cmd_cq.c', 'cmd_crypto.c', 'cmd_memory.c', 'cmd_port.c',
	'cmd_qp.c', 'cmd_qp_states.c', 'cmd_receive.c', 'command.c', 'completion.c', 'config.c',
	'cq.c', 'doorbell.c', 'executor.c', 'faults.c', 'guard.c', 'loopback.c', 'mmo.c',
	'mmo_codec.c', 'mmo_gcm.c', 'model.c', 'objects.c', 'poller.c', 'port.c', 'psv.c', 'qp.c',
	'range.c', 'receive.c', 'requester.c', 'responder.c', 'scrutiny.c',
        'series.c', 'side.c', 'spans.c',
	'thread.c', 'trace.c', 'transform.c', 'translate.c', 'umr.c', 'work.c', 'workspace.c', )
subdir('roce')
