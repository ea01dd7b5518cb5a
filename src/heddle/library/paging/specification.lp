% What a paged cache must keep to: stratified Datalog with counts. A state is right if it derives no violation.
%
% Facts:
%   pool(Blocks, BlockSize, BytesPerToken, Base).   Base is a plane's address, less some multiple of 4096.
%   swap_space(Blocks).
%   root_table(Sequence, Table).
%   virtual_token(Sequence, Position).
%   unwritten(Sequence, Position).                  An unfinished step will write it.
%   block_table_entry(Table, Index, Block).         In the pool.
%   swapped_block(Table, Index, Copy).              On the host.
%   prefix(Block).                                  The index of prefixes holds it.
%   reference_count(Block, Count).                  As the pool has it.
%   free_list(Depth, Block).

#defined root_table/2.  #defined virtual_token/2.  #defined unwritten/2.  #defined block_table_entry/3.
#defined swapped_block/3.  #defined prefix/1.  #defined reference_count/2.  #defined free_list/2.

block(0..Blocks - 1) :- pool(Blocks, _, _, _).

% Translation.

place(Sequence, Position, Table, Position / Size, Position \ Size) :-
    virtual_token(Sequence, Position), root_table(Sequence, Table), pool(_, Size, _, _).

resolved_kv_address(Sequence, Position, Base + (Block * Size + Slot) * Bytes) :-
    place(Sequence, Position, Table, Index, Slot), block_table_entry(Table, Index, Block), pool(_, Size, Bytes, Base).

entry(Table, Index, device(Block)) :- block_table_entry(Table, Index, Block).
entry(Table, Index, host(Copy)) :- swapped_block(Table, Index, Copy).
mapped(Sequence, Position) :- place(Sequence, Position, Table, Index, _), entry(Table, Index, _).

violation(unmapped(Sequence, Position)) :- virtual_token(Sequence, Position), not mapped(Sequence, Position).
violation(mapped_twice(Table, Index)) :- entry(Table, Index, One), entry(Table, Index, Other), One < Other.
violation(wasted(Table, Index)) :- entry(Table, Index, _), not place(_, _, Table, Index, 0).

% Alignment and bounds.

violation(misaligned(Sequence, Position)) :- resolved_kv_address(Sequence, Position, Address), Address \ 16 != 0.
violation(out_of_bounds(Sequence, Position)) :-
    resolved_kv_address(Sequence, Position, Address), pool(_, _, _, Base), Address < Base.
violation(out_of_bounds(Sequence, Position)) :-
    resolved_kv_address(Sequence, Position, Address), pool(Blocks, Size, Bytes, Base),
    Address + Bytes > Base + Blocks * Size * Bytes.
violation(swap_space) :- swap_space(Most), #count { Copy : swapped_block(_, _, Copy) } > Most.

% Reference counts.

holder(Block, table(Table, Index)) :- block_table_entry(Table, Index, Block).
holder(Block, prefixes) :- prefix(Block).

violation(miscounted(Block)) :- reference_count(Block, Count), #count { Holder : holder(Block, Holder) } != Count.
violation(free_but_held(Block)) :- free_list(_, Block), holder(Block, _).
violation(freed_twice(Block)) :- free_list(One, Block), free_list(Other, Block), One < Other.
violation(leaked(Block)) :- block(Block), not holder(Block, _), not free_list(_, Block).

% Sharing.

violation(aliased(Where)) :- entry(_, One, Where), entry(_, Other, Where), One < Other.

written(Table, Index) :- unwritten(Sequence, Position), place(Sequence, Position, Table, Index, _).
violation(shared_write(Table, Index)) :-
    written(Table, Index), block_table_entry(Table, Index, Block), holder(Block, Holder), Holder != table(Table, Index).
violation(swapped_write(Table, Index)) :- written(Table, Index), swapped_block(Table, Index, _).

#show resolved_kv_address/3.
#show violation/1.
