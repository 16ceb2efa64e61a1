//! What every family of commands must do, whatever its type. A [`Family`] lists some of each of its
//! commands, and [`conformance!`](crate::conformance!) makes the tests from that list.

pub mod access;
mod family;
pub mod input;
pub mod memory;
pub mod persistence;
pub mod replication;
pub mod signals;

pub use family::{Family, OTHER_SETTINGS, SETTINGS, WAYS, Way};

#[macro_export]
macro_rules! conformance {
    ($family:expr) => {
        $crate::conformance! { $family;
            access::the_list_leaves_out_no_command,
            access::acl_categories_cover_the_commands_where_the_server_lets_them,
            access::key_patterns_bind_every_key_of_every_command,
            #[ignore = "needs Redis 7.0 or later"]
            access::from_redis_7_read_only_keys_allow_every_read_and_no_write,
            #[ignore = "needs Redis 7.0 or later"]
            access::from_redis_7_command_docs_give_each_summary_and_syntax,
            access::a_cluster_routes_by_every_key_of_every_command,
            input::every_command_refuses_each_of_the_servers_own_types,
            input::every_command_checks_its_arity,
            input::any_bytes_in_any_argument_get_exactly_one_reply,
            input::a_damaged_restore_payload_never_stops_the_server,
            memory::above_maxmemory_only_reads_and_removals_run,
            memory::restore_and_copy_obey_the_limits,
            memory::info_counts_the_keys_and_bytes_of_each_type,
            #[ignore = "needs a server with its own build of jemalloc"]
            memory::active_defrag_packs_small_keys_and_changes_none,
            persistence::a_shutdown_saves_every_key,
            persistence::every_write_replays_from_both_forms_of_aof_in_any_database,
            persistence::copy_and_restore_give_equal_keys_that_stay_equal,
            persistence::every_write_keeps_its_keys_ttl,
            replication::a_replica_with_other_settings_equals_its_primary_after_each_write,
            replication::writes_in_multi_and_lua_reach_a_replica_its_aof_and_its_own_replica,
            replication::a_replica_answers_every_read_and_refuses_every_write,
            replication::every_read_answers_in_multi_and_lua_as_it_does_alone,
            signals::every_change_gives_every_signal,
            signals::reads_and_writes_that_change_nothing_give_no_signal,
            signals::events_have_their_names_and_the_module_class,
            signals::every_read_enrols_its_keys_for_client_tracking,
        }
    };
    ($family:expr; $($(#[$attribute:meta])* $module:ident::$test:ident,)*) => {$(
        #[test]
        $(#[$attribute])*
        fn $test() {
            $crate::conformance::$module::$test(&$family);
        }
    )*};
}
